(** Functions of a few real variables, written with the operations that Interval can bound.

    [translate] turns an expression into such a program, in which some of its parts are the
    variables. Each function is written so that intervals lose little. *)

From Coq Require Import QArith Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Written Fractions Calculus ErrorFunction.
From Lemmaformer Require Import Expressions Algebra AlgebraSound.
Import ListNotations.
Open Scope R_scope.

Inductive primitive := PPower (k : Z) | PAbs | PSqrt | PExp | PLn | PSin | PCos | PTan | PAtan.

Inductive program :=
  | PVar (i : nat) | PNum (q : Q) | PPi
  | PAdd (a b : program) | PMul (a b : program) | PMax (a b : program) | PRoot (a b : program)
  | PCall (f : primitive) (a : program) | PPolynomial (coefficients : list Q) (a : program)
  | PArea (a : program) | PSqueezed (w : Q) (a b : program).

Definition primitive_value (f : primitive) (x : R) : R :=
  match f with
  | PPower k => powerRZ x k | PAbs => Rabs x | PSqrt => sqrt x | PExp => exp x | PLn => ln x
  | PSin => sin x | PCos => cos x | PTan => tan x | PAtan => atan x
  end.

Fixpoint result (xs : list R) (p : program) : R :=
  match p with
  | PVar i => nth i xs 0 | PNum q => Q2R q | PPi => PI
  | PAdd a b => result xs a + result xs b
  | PMul a b => result xs a * result xs b
  | PMax a b => Rmax (result xs a) (result xs b)
  | PRoot a b => power (result xs a) (result xs b)
  | PCall f a => primitive_value f (result xs a)
  | PPolynomial c a => horner c (result xs a)
  | PArea a => area (result xs a)
  | PSqueezed w a b => squeezed (Q2R w) (result xs a) (result xs b)
  end.

Definition p_scale (w : Q) (a : program) := if is_one w then a else PMul (PNum w) a.
Definition p_neg (a : program) := PMul (PNum (-1)) a.
Definition p_shift (c : Q) (a : program) := PAdd (PNum c) a.
Definition p_inv := PCall (PPower (-1)).
Definition p_min (a b : program) := p_neg (PMax (p_neg a) (p_neg b)).
Definition p_sinh (a : program) :=
  PMul (PNum (1 # 2)) (PAdd (PCall PExp a) (p_neg (PCall PExp (p_neg a)))).
Definition p_bell (a : program) := PCall PExp (p_neg (PCall (PPower 2) a)).
Definition p_asin (a : program) :=
  let c := p_min (PMax a (PNum (-1))) (PNum 1) in
  PMul (PNum 2) (PCall PAtan
    (PMul c (p_inv (p_shift 1 (PCall PSqrt (p_shift 1 (p_neg (PCall (PPower 2) c)))))))).

Definition program1 (f : unary) (a : program) : program :=
  match f with
  | Neg => p_neg a | Pow k => PCall (PPower (Z.of_nat k)) a | Power k => PCall (PPower k) a
  | Abs => PCall PAbs a | Sqrt => PCall PSqrt a | Exp => PCall PExp a | Ln => PCall PLn a
  | Sin => PCall PSin a | Cos => PCall PCos a | Tan => PCall PTan a | Atan => PCall PAtan a
  | Asin => p_asin a
  | Acos => PAdd (PMul (PNum (1 # 2)) PPi) (p_neg (p_asin a))
  | Sinh => p_sinh a
  | Cosh => p_shift 1 (PMul (PNum 2) (PCall (PPower 2) (p_sinh (PMul (PNum (1 # 2)) a))))
  | Tanh => p_shift 1 (PMul (PNum (-2)) (p_inv (p_shift 1 (PCall PExp (PMul (PNum 2) a)))))
  | Sigmoid => p_inv (p_shift 1 (PCall PExp (p_neg a)))
  | Softplus => PCall PLn (p_shift 1 (PCall PExp a))
  | Erf => PMul (PMul (PNum 2) (p_inv (PCall PSqrt PPi))) (PArea a)
  | Kept => a
  end.

Definition program2 (f : binary) (a b : program) : program :=
  match f with
  | Add => PAdd a b | Sub => PAdd a (p_neg b) | Mul => PMul a b | Div => PMul a (p_inv b)
  | Max => PMax a b | Min => p_min a b | Root => PRoot a b
  | Raise => PCall PExp (PMul b (PCall PLn a))
  | Plus w => PAdd (p_scale w a) b | Times k => PMul (PCall (PPower k) a) b
  | Squeezed w => PSqueezed w a b
  end.

Fixpoint place_of (e : expr) (parts : list expr) : option nat :=
  match parts with
  | [] => None
  | a :: rest => if identical e a then Some O else option_map S (place_of e rest)
  end.

Fixpoint translate (parts : list expr) (e : expr) : option program :=
  match place_of e parts with
  | Some i => Some (PVar i)
  | None =>
      match e with
      | Leaf (Num q) => Some (PNum q)
      | Leaf Pi => Some PPi
      | Un f a => option_map (program1 f) (translate parts a)
      | Bin f a b =>
          match translate parts a, translate parts b with
          | Some p, Some q => Some (program2 f p q)
          | _, _ => None
          end
      | _ => None
      end
  end.

(** * The translation keeps the value *)

Definition clamped (x : R) : R := Rmin (Rmax x (-1)) 1.

Lemma asin_clamped x : asin (clamped x) = asin x.
Proof.
  unfold clamped, Rmin, Rmax. destruct (Rle_dec x (-1)); destruct Rle_dec; trivial; try lra;
    unfold asin; repeat destruct Rle_dec; lra.
Qed.

Lemma acos_by_asin x : acos x = PI / 2 - asin x.
Proof. unfold acos, asin. repeat destruct Rle_dec; lra. Qed.

(** The tangent of half an angle is its sine over one plus its cosine. *)
Lemma asin_by_atan x : -1 <= x <= 1 -> asin x = 2 * atan (x * / (1 + sqrt (1 - x²))).
Proof.
  intros H. pose proof (asin_bound x) as B. pose proof PI_RGT_0 as P.
  rewrite <- (cos_asin x H). rewrite <- (sin_asin x H) at 2.
  replace (asin x) with (2 * (asin x / 2)) by lra. set (h := asin x / 2).
  assert (C : 0 < cos h) by (apply cos_gt_0; unfold h; lra).
  rewrite sin_2a, cos_2a_cos. f_equal. rewrite <- (atan_tan h) at 1 by (unfold h; lra).
  f_equal. unfold tan. field. nra.
Qed.

Lemma one_half : Q2R (1 # 2) = / 2.
Proof. unfold Q2R; simpl; lra. Qed.

Lemma powerRZ_inverse x : powerRZ x (-1) = / x.
Proof. simpl. now rewrite Rmult_1_r. Qed.

Lemma powerRZ_square x : powerRZ x 2 = x * x.
Proof. simpl. lra. Qed.

#[export] Hint Rewrite one_half powerRZ_inverse powerRZ_square : reals.

Ltac results := cbn [result primitive_value p_neg p_shift p_inv p_min p_sinh]; to_reals.

Lemma p_min_result xs a b : result xs (p_min a b) = Rmin (result xs a) (result xs b).
Proof. results. by_cases; lra. Qed.

Lemma p_bell_result xs a : result xs (p_bell a) = bell (result xs a).
Proof. unfold p_bell, bell. results. f_equal. ring. Qed.

Lemma p_asin_result xs a : result xs (p_asin a) = asin (result xs a).
Proof.
  rewrite <- asin_clamped, asin_by_atan by (unfold clamped; by_cases; lra). unfold p_asin.
  set (c := p_min _ _). assert (C : result xs c = clamped (result xs a)).
  { unfold c. rewrite p_min_result. now results. }
  clearbody c. results. rewrite C. unfold Rsqr. do 6 f_equal. lra.
Qed.

Lemma program1_result xs f a : result xs (program1 f a) = apply1 f (result xs a).
Proof.
  assert (M : forall x, -1 * x = - x) by (intros; lra).
  destruct f; cbn [program1 apply1]; try apply p_asin_result; try reflexivity.
  - results. lra.
  - results. now rewrite pow_powerRZ.
  - cbn [result p_neg]. rewrite p_asin_result, acos_by_asin. to_reals. lra.
  - results. rewrite !M. unfold sinh. lra.
  - results. rewrite !M. unfold cosh. set (h := / 2 * result xs a).
    replace (result xs a) with (h + h) by (unfold h; lra).
    rewrite !exp_Ropp, exp_plus. pose proof (exp_pos h). field. lra.
  - results. unfold tanh, sinh, cosh. rewrite double, exp_plus, exp_Ropp.
    pose proof (exp_pos (result xs a)). field. split; nra.
  - results. rewrite M. unfold sigmoid. lra.
  - now results.
  - now results.
Qed.

Lemma program2_result xs f a b :
  result xs (program2 f a b) = apply2 f (result xs a) (result xs b).
Proof.
  destruct f; cbn [program2 apply2]; try apply p_min_result; try reflexivity; results; try lra.
  unfold p_scale. destruct is_one eqn:E; results; rewrite ?E; lra.
Qed.

Lemma translate_result n X t k parts e : forall p, translate parts e = Some p ->
  result (map (fun a => eval n X a t k) parts) p = eval n X e t k.
Proof.
  assert (V : forall e i, place_of e parts = Some i ->
                          nth i (map (fun a => eval n X a t k) parts) 0 = eval n X e t k).
  { clear e. intros e. induction parts as [|a l IH]; intros i; cbn [place_of]; [discriminate|].
    destruct identical eqn:E; [apply identical_eq in E as ->; now intros [= <-]|].
    destruct place_of; [|discriminate]. intros [= <-]. now apply IH. }
  induction e as [l|f a A|f a A b B| | |]; intros p; cbn [translate];
    (destruct place_of eqn:E; [intros [= <-]; now apply V|]); try discriminate.
  - destruct l; intros [= <-]; evaluate; now results.
  - destruct (translate parts a); intros [= <-]. now rewrite program1_result, A.
  - destruct (translate parts a), (translate parts b); intros [= <-].
    now rewrite program2_result, A, B.
Qed.
