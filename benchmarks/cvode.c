/* Calls SUNDIALS' CVODE for each row of parameters, with rates that are machine code. */
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <string.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>
#include <sunnonlinsol/sunnonlinsol_fixedpoint.h>

struct model {
  void (*rates)(double t, double* y, double* slopes, double* parameters);
  double* parameters;
};

static int rates(double t, N_Vector y, N_Vector slopes, void* data) {
  const struct model* model = data;
  model->rates(t, N_VGetArrayPointer(y), N_VGetArrayPointer(slopes), model->parameters);
  return 0;
}

void solve(void* function, int is_stiff, int states, const double* initial, double end, double rtol, double atol,
           int rows, int columns, double* parameters, double* ends) {
  struct model model = {function, parameters};
  SUNContext context;
  SUNContext_Create(0, &context);
  N_Vector y = N_VNew_Serial(states, context);
  N_VConst(1, y);
  void* solver = CVodeCreate(is_stiff ? CV_BDF : CV_ADAMS, context);
  CVodeInit(solver, rates, 0, y);
  CVodeSetUserData(solver, &model);
  CVodeSStolerances(solver, rtol, atol);
  CVodeSetMaxNumSteps(solver, 100000);
  SUNMatrix matrix = SUNDenseMatrix(states, states, context);
  SUNLinearSolver linear = SUNLinSol_Dense(y, matrix, context);
  SUNNonlinearSolver iteration = SUNNonlinSol_FixedPoint(y, 0, context);
  if (is_stiff) {
    CVodeSetLinearSolver(solver, linear, matrix);
  } else {
    CVodeSetNonlinearSolver(solver, iteration);
  }
  for (int row = 0; row < rows; ++row, model.parameters += columns) {
    double reached;
    memcpy(N_VGetArrayPointer(y), initial, states * sizeof(double));
    CVodeReInit(solver, 0, y);
    CVode(solver, end, y, &reached, CV_NORMAL);
    memcpy(ends + row * states, N_VGetArrayPointer(y), states * sizeof(double));
  }
  CVodeFree(&solver);
  SUNNonlinSolFree(iteration);
  SUNLinSolFree(linear);
  SUNMatDestroy(matrix);
  N_VDestroy(y);
  SUNContext_Free(&context);
}
